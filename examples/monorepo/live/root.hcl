# Every stack includes this. The states stay on this machine so that the example needs no cloud. A real
# repository names its bucket here, and nothing else changes.
remote_state {
  backend = "local"
  generate = {
    path      = "backend.tf"
    if_exists = "overwrite"
  }
  config = {
    path = "${dirname(get_parent_terragrunt_dir())}/state/${path_relative_to_include()}.tfstate"
  }
}
