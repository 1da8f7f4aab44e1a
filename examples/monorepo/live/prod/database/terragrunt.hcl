include "root" {
  path = find_in_parent_folders("root.hcl")
}

terraform {
  source = "../../../modules//database"
}

inputs = {
  name    = "shop-prod"
  size_gb = 100
}
