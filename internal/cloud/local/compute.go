package local

import (
	"formwork/internal/cloud"
	"formwork/internal/cloud/autoscaling"
	"formwork/internal/cloud/cloudcontrol"
	"formwork/internal/cloud/ec2"
	"formwork/internal/cloud/elb"
	"formwork/internal/cloud/rds"
	"formwork/internal/wire"
)

// compute adds networks, machines and databases to a cloud, and Cloud Control for every other type.
func compute(c *cloud.Cloud) []*wire.Service {
	return append(elb.Register(c), ec2.Register(c, autoscaling.Replenish), autoscaling.Register(c), rds.Register(c), cloudcontrol.Register(c))
}
