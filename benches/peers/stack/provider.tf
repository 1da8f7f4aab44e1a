# A plan of creates calls no API. Should it try to, it finds a closed port on this machine.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

provider "aws" {
  region                      = "us-east-1"
  access_key                  = "dummy"
  secret_key                  = "dummy"
  max_retries                 = 0
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_region_validation      = true
  skip_requesting_account_id  = true

  endpoints {
    dynamodb = "http://127.0.0.1:9"
    ec2      = "http://127.0.0.1:9"
    iam      = "http://127.0.0.1:9"
    logs     = "http://127.0.0.1:9"
    sns      = "http://127.0.0.1:9"
    sqs      = "http://127.0.0.1:9"
    ssm      = "http://127.0.0.1:9"
    sts      = "http://127.0.0.1:9"
  }

  default_tags {
    tags = {
      Environment                    = "prod"
      "app.kubernetes.io/managed-by" = "terraform"
    }
  }
}
