package dev.firn.internal.benchmarks;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.Objects.requireNonNull;

import dev.firn.table.FirnTable;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.iceberg.PartitionSpec;
import org.apache.iceberg.catalog.Catalog;
import org.apache.iceberg.catalog.TableIdentifier;
import org.apache.iceberg.flink.CatalogLoader;
import org.apache.iceberg.flink.TableLoader;

/**
 * Tables in a JDBC catalog and in MinIO, behind a {@link DelayingProxy}. Both servers are processes
 * of their own, so that their CPU time counts for nobody.
 */
final class SlowS3 implements Setup.Tables, AutoCloseable {
  private static final String KEY = "benchmark";
  private static final String SECRET = "not-a-secret";
  private static final String CATALOG = "lake";
  private static final String DATABASE = "benchmark";

  private final Process minio;
  private final Process proxy;
  private final Map<String, String> options;
  private final CatalogLoader loader;
  private final Catalog catalog;
  private int tables;

  SlowS3(Path directory) throws IOException {
    int port;
    try (ServerSocket free = new ServerSocket(0, 1, InetAddress.getLoopbackAddress())) {
      port = free.getLocalPort();
    }
    minio = startMinio(directory, port);
    Runtime.getRuntime().addShutdownHook(new Thread(minio::destroyForcibly));
    proxy =
        Benchmarks.java("128m", DelayingProxy.class, String.valueOf(port))
            .redirectError(ProcessBuilder.Redirect.INHERIT)
            .start();
    options =
        Map.of(
            "uri",
            "jdbc:sqlite:" + directory.resolve("catalog.db") + "?busy_timeout=30000",
            "warehouse",
            "s3://warehouse",
            "s3.endpoint",
            requireNonNull(proxy.inputReader(UTF_8).readLine(), "MinIO did not start"),
            "s3.path-style-access",
            "true",
            "client.region",
            "us-east-1",
            "s3.access-key-id",
            KEY,
            "s3.secret-access-key",
            SECRET);
    Map<String, String> forIceberg = new HashMap<>(options);
    // The HTTP client that Firn has too.
    forIceberg.putAll(
        Map.of(
            "io-impl", "org.apache.iceberg.aws.s3.S3FileIO", "http-client.type", "urlconnection"));
    loader =
        CatalogLoader.custom(
            CATALOG, forIceberg, new Configuration(), "org.apache.iceberg.jdbc.JdbcCatalog");
    catalog = loader.loadCatalog();
  }

  @Override
  public Target create(Shape shape, Path directory) {
    TableIdentifier name = TableIdentifier.of(DATABASE, "t" + tables++);
    PartitionSpec spec = shape.spec();
    catalog.createTable(name, spec.schema(), spec, Shape.PROPERTIES);
    Map<String, String> forFirn = new HashMap<>(options);
    forFirn.putAll(
        Map.of(
            "catalog-type",
            "jdbc",
            "catalog-name",
            CATALOG,
            "catalog-database",
            DATABASE,
            "catalog-table",
            name.name()));
    return new Target(FirnTable.of(forFirn), TableLoader.fromCatalog(loader, name));
  }

  @Override
  public void close() {
    proxy.destroyForcibly().onExit().join();
    minio.destroyForcibly().onExit().join();
  }

  private static Process startMinio(Path directory, int port) throws IOException {
    Files.createDirectories(directory.resolve("data/warehouse"));
    ProcessBuilder server =
        new ProcessBuilder(
                System.getProperty("minio", "minio"),
                "server",
                "--quiet",
                "--certs-dir",
                directory.resolve("certs").toString(),
                "--address",
                "127.0.0.1:" + port,
                directory.resolve("data").toString())
            .redirectErrorStream(true)
            .redirectOutput(directory.resolve("log").toFile());
    server
        .environment()
        .putAll(
            Map.of(
                "MINIO_UPDATE",
                "off",
                "MINIO_BROWSER",
                "off",
                "MINIO_CALLHOME_ENABLE",
                "off",
                "MINIO_ROOT_USER",
                KEY,
                "MINIO_ROOT_PASSWORD",
                SECRET));
    return server.start();
  }
}
