<?xml version="1.0" encoding="UTF-8"?>
<project xmlns="http://maven.apache.org/POM/4.0.0">
  <modelVersion>4.0.0</modelVersion>

  <parent>
    <groupId>dev.firn</groupId>
    <artifactId>firn-parent</artifactId>
    <version>0.1.0</version>
  </parent>

  <artifactId>firn-ingest-job</artifactId>
  <description>A Flink job that takes Kafka topics into a table, with no code.</description>

  <dependencies>
    <dependency>
      <groupId>dev.firn</groupId>
      <artifactId>firn-flink-sink</artifactId>
    </dependency>
    <dependency>
      <groupId>info.picocli</groupId>
      <artifactId>picocli</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-connector-kafka</artifactId>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-streaming-java</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-connector-base</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-table-common</artifactId>
      <scope>provided</scope>
    </dependency>
    <dependency>
      <groupId>dev.firn</groupId>
      <artifactId>firn-test-support</artifactId>
      <scope>test</scope>
    </dependency>
    <dependency>
      <groupId>org.apache.flink</groupId>
      <artifactId>flink-test-utils</artifactId>
      <scope>test</scope>
    </dependency>
  </dependencies>

  <build>
    <plugins>
      <plugin>
        <artifactId>maven-shade-plugin</artifactId>
        <executions>
          <execution>
            <id>bundle</id>
            <configuration>
              <!-- Flink would prefer a connector in its lib/. Kafka's clients stay, since settings name their classes. -->
              <relocations combine.children="append">
                <relocation>
                  <pattern>org.apache.flink.connector.kafka</pattern>
                  <shadedPattern>dev.firn.internal.shaded.org.apache.flink.connector.kafka</shadedPattern>
                </relocation>
                <relocation>
                  <pattern>org.apache.flink.streaming.connectors.kafka</pattern>
                  <shadedPattern>dev.firn.internal.shaded.org.apache.flink.streaming.connectors.kafka</shadedPattern>
                </relocation>
              </relocations>
              <filters combine.children="append">
                <filter>
                  <artifact>org.apache.flink:flink-connector-kafka</artifact>
                  <excludes>
                    <exclude>META-INF/services/**</exclude>
                    <exclude>org/apache/flink/streaming/util/**</exclude>
                  </excludes>
                </filter>
              </filters>
            </configuration>
          </execution>
        </executions>
      </plugin>
      <plugin>
        <artifactId>maven-jar-plugin</artifactId>
        <configuration>
          <archive>
            <manifest>
              <mainClass>dev.firn.ingest.IngestJob</mainClass>
            </manifest>
          </archive>
        </configuration>
      </plugin>
    </plugins>
  </build>
</project>
