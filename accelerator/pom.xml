<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.jmpi</groupId>
    <artifactId>jmpi-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>jmpi-accelerator</artifactId>
  <name>jmpi accelerators</name>
  <description>Device memory: finds the drivers, classifies addresses, allocates, copies and exports dmabufs.</description>

  <dependencies>
    <dependency>
      <groupId>io.jmpi</groupId>
      <artifactId>jmpi-sys</artifactId>
    </dependency>
  </dependencies>
</project>
