"""HDFS, over WebHDFS or Hadoop's own protocol."""
