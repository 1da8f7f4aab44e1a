provider "aws" {
  region                      = "us-east-1"
  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true
}

resource "aws_security_group" "inline" {
  ingress {
    from_port   = 22
    to_port     = 22
    protocol    = "tcp"
    cidr_blocks = ["10.0.0.0/8"]
  }
}

resource "aws_security_group" "bare" {}

resource "aws_security_group_rule" "out" {
  type              = "egress"
  security_group_id = aws_security_group.bare.id
  from_port         = 0
  to_port           = 0
  protocol          = "-1"
  cidr_blocks       = ["0.0.0.0/0"]
}

resource "aws_vpc_security_group_ingress_rule" "in" {
  security_group_id = aws_security_group.bare.id
  ip_protocol       = "-1"
  cidr_ipv4         = "10.0.0.0/8"
}

resource "aws_iam_policy" "admin" {
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:*", Resource = ["*"] }] })
}

resource "aws_db_instance" "new" {
  instance_class      = "db.t3.micro"
  publicly_accessible = false
}

resource "aws_s3_bucket_acl" "site" {
  bucket = "site"
  acl    = "private"
}

resource "aws_lb" "front" {
  name                       = "front"
  subnets                    = ["subnet-1"]
  idle_timeout               = 90
  enable_deletion_protection = true
}
