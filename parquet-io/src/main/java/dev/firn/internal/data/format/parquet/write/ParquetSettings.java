package dev.firn.internal.data.format.parquet.write;

import dev.firn.internal.table.config.TableProperties;
import java.util.Locale;
import java.util.OptionalInt;
import org.apache.parquet.format.CompressionCodec;

/** What the {@code write.parquet.*} table properties say about new files. */
public record ParquetSettings(
    CompressionCodec codec,
    OptionalInt level,
    long rowGroupBytes,
    int pageBytes,
    int pageRows,
    int dictionaryBytes) {
  public static final String CODEC = "write.parquet.compression-codec";
  public static final String LEVEL = "write.parquet.compression-level";

  private static final int MAX_PAGE_BYTES = 1 << 28;

  public static ParquetSettings of(TableProperties properties) {
    CompressionCodec codec =
        switch (properties.get(CODEC).orElse("zstd").strip().toLowerCase(Locale.ROOT)) {
          case "zstd" -> CompressionCodec.ZSTD;
          case "snappy" -> CompressionCodec.SNAPPY;
          case "gzip" -> CompressionCodec.GZIP;
          case "none", "uncompressed" -> CompressionCodec.UNCOMPRESSED;
          default -> throw properties.invalid(CODEC, "zstd, snappy, gzip or none");
        };
    boolean gzip = codec == CompressionCodec.GZIP;
    return new ParquetSettings(
        codec,
        properties.get(LEVEL).isEmpty()
            ? OptionalInt.empty()
            : OptionalInt.of((int) properties.number(LEVEL, 0, gzip ? 0 : -22, gzip ? 9 : 22)),
        properties.number("write.parquet.row-group-size-bytes", 128 << 20, 1),
        (int) properties.number("write.parquet.page-size-bytes", 1 << 20, 1, MAX_PAGE_BYTES),
        (int) properties.number("write.parquet.page-row-limit", 20_000, 1, Integer.MAX_VALUE),
        (int) properties.number("write.parquet.dict-size-bytes", 2 << 20, 1, MAX_PAGE_BYTES));
  }
}
