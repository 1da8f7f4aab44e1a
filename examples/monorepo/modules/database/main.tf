variable "name" {
  type = string
}

variable "size_gb" {
  type = number

  validation {
    condition     = var.size_gb >= 10
    error_message = "A database takes at least 10 GB."
  }
}

# terraform_data stands in for a cloud's database.
resource "terraform_data" "database" {
  input = {
    host    = "${var.name}.db.example.com"
    size_gb = var.size_gb
  }
}

output "host" {
  value = "${var.name}.db.example.com"
}
