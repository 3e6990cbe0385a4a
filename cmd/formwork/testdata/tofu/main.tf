terraform {
  required_providers {
    aws = { source = "localhost/hashicorp/aws" }
  }
}

variable "seconds" {
  type = number
}

resource "aws_cloudformation_stack" "jobs" {
  name          = "jobs"
  template_body = file("queue.yaml")
  parameters    = { Seconds = var.seconds }
  tags          = { team = "web" }
}

output "seconds" {
  value = aws_cloudformation_stack.jobs.outputs["Seconds"]
}
