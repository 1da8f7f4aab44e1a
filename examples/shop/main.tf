# The configuration behind ../plan.json and ../terraform.tfstate. It needs no provider and no account:
#
#   terraform init && terraform apply -var release=1
#   terraform plan -var release=2 -out tfplan && terraform show -json tfplan

variable "release" {
  type = number
}

locals {
  first   = var.release == 1
  workers = local.first ? ["mail", "reports"] : ["mail", "search"]
  tags    = { team = "shop", "cost.centre" = local.first ? "cc-100" : "cc-200" }
}

resource "terraform_data" "database" {
  input            = { password = sensitive("example-password-${var.release}") }
  triggers_replace = { engine = local.first ? "postgres-15" : "postgres-17" }
}

resource "terraform_data" "firewall" {
  input = {
    rules = [
      { name = "https", port = 443, from = "0.0.0.0/0" },
      { name = "ssh", port = 22, from = local.first ? "10.0.0.0/8" : "0.0.0.0/0" },
    ]
  }
}

resource "terraform_data" "worker" {
  for_each = toset(local.workers)
  input    = { queue = each.key, tags = local.tags }
}

output "database_url" {
  value     = "postgres://shop:example-password-${var.release}@db.example.com/shop"
  sensitive = true
}

output "endpoint" {
  value = "https://shop.example.com"
}

output "workers" {
  value = local.workers
}
