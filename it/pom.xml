<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>io.jmpi</groupId>
    <artifactId>jmpi-parent</artifactId>
    <version>0.1.0-SNAPSHOT</version>
  </parent>

  <artifactId>jmpi-it</artifactId>
  <description>Tests that start real processes and load real libraries.</description>

  <properties>
    <doubles>${project.build.directory}/doubles</doubles>
    <!-- Each execution takes its own packages from this, so -Dtest finds a class in whichever JVM it needs. -->
    <test>*Test</test>
  </properties>

  <dependencies>
    <dependency>
      <groupId>io.jmpi</groupId>
      <artifactId>jmpi-launcher</artifactId>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <groupId>org.codehaus.mojo</groupId>
        <artifactId>exec-maven-plugin</artifactId>
        <version>3.6.4</version>
        <executions>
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
              <skip>${skipTests}</skip>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-surefire-plugin</artifactId>
        <executions>
          <execution>
            <id>default-test</id>
            <configuration>
              <test>${test},!%regex[io.jmpi.it.device.*]</test>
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
