name: threads
