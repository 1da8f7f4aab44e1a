variable "database_host" {
  type = string
}

variable "release" {
  type = string
}

variable "replicas" {
  type = number
}

resource "terraform_data" "server" {
  count = var.replicas

  input = {
    name          = "shop-${count.index}"
    image         = "shop:${var.release}"
    database_host = var.database_host
  }
}

output "servers" {
  value = terraform_data.server[*].input.name
}
