<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.jmpi</groupId>
    <artifactId>jmpi-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>jmpi-it</artifactId>
  <name>jmpi integration tests</name>
  <description>Tests that start real processes and load real libraries.</description>

  <properties>
    <doubles>${project.build.directory}/doubles</doubles>
    <doubles.skip>${skipTests}</doubles.skip>
    <!-- Each execution takes its own packages from this, so -Dtest finds a class in whichever JVM it needs. -->
    <test>*Test</test>
    <waiting>cluster|install|launch|scheduler|spark|tcp</waiting>
    <!-- This module is not published. -->
    <maven.install.skip>true</maven.install.skip>
    <maven.deploy.skip>true</maven.deploy.skip>
    <maven.source.skip>true</maven.source.skip>
    <javadoc.skip>true</javadoc.skip>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.jmpi</groupId>
      <artifactId>jmpi-launcher</artifactId>
    </dependency>
    <dependency>
      <groupId>org.junit.platform</groupId>
      <artifactId>junit-platform-launcher</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.testcontainers</groupId>
      <artifactId>testcontainers</artifactId>
      <version>2.0.5</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.core</groupId>
      <artifactId>jackson-databind</artifactId>
      <version>2.20.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.fasterxml.jackson.dataformat</groupId>
      <artifactId>jackson-dataformat-yaml</artifactId>
      <version>2.20.1</version>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>com.tngtech.archunit</groupId>
      <artifactId>archunit</artifactId>
      <version>1.5.1</version>
      <scope>test</scope>
    </dependency>
    <!-- Testcontainers brings SLF4J, which would complain in every rank that it has nowhere to log. -->
    <dependency>
      <groupId>org.slf4j</groupId>
      <artifactId>slf4j-nop</artifactId>
      <version>1.7.36</version>
      <scope>test</scope>
    </dependency>
    <!-- Only so that they are built first. The examples run from their own jars. -->
    <dependency>
      <groupId>io.jmpi</groupId>
      <artifactId>jmpi-bom</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>io.jmpi</groupId>
      <artifactId>jmpi-examples-djl</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <dependency>
      <groupId>io.jmpi</groupId>
      <artifactId>jmpi-examples-spark</artifactId>
      <version>${project.version}</version>
      <type>pom</type>
      <scope>test</scope>
      <exclusions>
        <exclusion>
          <groupId>*</groupId>
          <artifactId>*</artifactId>
        </exclusion>
      </exclusions>
    </dependency>
    <!-- Another version than jmpi's own, as an embedding program may have. -->
    <dependency>
      <groupId>io.netty</groupId>
      <artifactId>netty-transport</artifactId>
      <version>4.1.118.Final</version>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <executions>
          <execution>
            <id>dont-inline</id>
            <phase>none</phase>
          </execution>
          <execution>
            <id>doubles</id>
            <phase>process-test-resources</phase>
            <goals>
              <goal>exec</goal>
            </goals>
            <configuration>
              <executable>make</executable>
              <workingDirectory>src/test/c</workingDirectory>
              <commandlineArgs>--silent --jobs=2</commandlineArgs>
              <skip>${doubles.skip}</skip>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <configuration>
          <systemPropertyVariables>
            <!-- For Prerequisite.Condition. -->
            <junit.jupiter.extensions.autodetection.enabled>true</junit.jupiter.extensions.autodetection.enabled>
          </systemPropertyVariables>
        </configuration>
        <executions>
          <execution>
            <id>default-test</id>
            <configuration>
              <test>${test},!%regex[io.jmpi.it.(device|random|${waiting}).*]</test>
            </configuration>
          </execution>
          <!--
            In a full run, the random programs make their JVM grow to gigabytes. Part of that is the endpoints that an old
            libfabric cannot close after a fault. So they get a JVM of their own, which ends before other tests need the memory.
          -->
          <execution>
            <id>random</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <test>${test},!%regex[(?!io.jmpi.it.random).*]</test>
              <failIfNoSpecifiedTests>false</failIfNoSpecifiedTests>
            </configuration>
          </execution>
          <!-- These mostly wait for a process or a timeout, so two run at once. The others need both cores. -->
          <execution>
            <id>waiting</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <test>${test},!%regex[(?!io.jmpi.it.(${waiting})).*]</test>
              <forkCount>2</forkCount>
              <failIfNoSpecifiedTests>false</failIfNoSpecifiedTests>
            </configuration>
          </execution>
          <!-- A JVM of its own, since a process finds its drivers and cards once. -->
          <execution>
            <id>devices</id>
            <goals>
              <goal>test</goal>
            </goals>
            <configuration>
              <test>${test},!%regex[(?!io.jmpi.it.device).*]</test>
              <failIfNoSpecifiedTests>false</failIfNoSpecifiedTests>
              <environmentVariables>
                <LD_LIBRARY_PATH>${doubles}/drivers</LD_LIBRARY_PATH>
              </environmentVariables>
            </configuration>
          </execution>
        </executions>
      </plugin>
    </plugins>
  </build>
</project>
