"""The keys and values that Hadoop and Mahout store, and how Java prints them."""
