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
    cidr_blocks = ["0.0.0.0/0"]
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
  cidr_ipv4         = "0.0.0.0/0"
}

resource "aws_iam_policy" "admin" {
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "*", Resource = ["*"] }] })
}

resource "aws_db_instance" "new" {
  instance_class      = "db.t3.micro"
  publicly_accessible = true
}

resource "aws_s3_bucket_acl" "site" {
  bucket = "site"
  acl    = "public-read"
}

resource "aws_lb" "front" {
  name                       = "front"
  subnets                    = ["subnet-1"]
  idle_timeout               = 90
  enable_deletion_protection = false
}

resource "aws_vpc_security_group_ingress_rule" "later" {
  security_group_id = aws_security_group.bare.id
  ip_protocol       = "-1"
  cidr_ipv4         = "${aws_db_instance.new.address}/32"
}

resource "aws_iam_policy" "later" {
  policy = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "rds:*", Resource = aws_db_instance.new.arn }] })
}
