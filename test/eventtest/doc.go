// Package eventtest tests, through the APIs of a server, what EventBridge, its Scheduler and S3's notifications deliver.
package eventtest
