"""Where bytes live (local disks, WebHDFS, HDFS), and how a result is published safely."""
