"""Where bytes live (local disks, HDFS, S3), and how a result is published safely."""
