package dev.firn.internal.parquet;

import com.github.luben.zstd.ZstdCompressCtx;
import com.github.luben.zstd.ZstdDecompressCtx;
import dev.firn.FirnException;
import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.OptionalInt;
import java.util.zip.Deflater;
import java.util.zip.GZIPInputStream;
import java.util.zip.GZIPOutputStream;
import org.apache.parquet.format.CompressionCodec;
import org.jspecify.annotations.Nullable;
import org.xerial.snappy.Snappy;

/** Compresses and decompresses pages without Hadoop. It holds native memory until closed. */
public final class Codec implements Closeable {
  private @Nullable ZstdCompressCtx zstdCompressor;
  private @Nullable ZstdDecompressCtx zstdDecompressor;

  /** Appends the compressed form of {@code input} to {@code output}. */
  public void compress(CompressionCodec codec, OptionalInt level, ByteSink input, ByteSink output)
      throws IOException {
    // Enough for the worst case of every codec.
    output.reserve(input.size() + input.size() / 6 + 128);
    switch (codec) {
      case UNCOMPRESSED -> output.write(input.array(), 0, input.size());
      case SNAPPY ->
          output.advance(
              Snappy.compress(input.array(), 0, input.size(), output.array(), output.size()));
      case ZSTD -> {
        if (zstdCompressor == null) {
          zstdCompressor = new ZstdCompressCtx();
        }
        output.advance(
            zstdCompressor
                .setLevel(level.orElse(3))
                .compressByteArray(
                    output.array(),
                    output.size(),
                    output.array().length - output.size(),
                    input.array(),
                    0,
                    input.size()));
      }
      case GZIP -> {
        try (OutputStream gzip = new Gzip(output, level.orElse(Deflater.DEFAULT_COMPRESSION))) {
          gzip.write(input.array(), 0, input.size());
        }
      }
      default -> throw unsupported(codec);
    }
  }

  /** Decompresses a page that must come to exactly {@code size} bytes. */
  public byte[] decompress(CompressionCodec codec, byte[] input, int offset, int length, int size)
      throws IOException {
    byte[] output = new byte[size];
    int actual =
        switch (codec) {
          case UNCOMPRESSED -> {
            System.arraycopy(input, offset, output, 0, Math.min(length, size));
            yield length;
          }
          // Snappy's native code trusts the output to be large enough.
          case SNAPPY ->
              Snappy.uncompressedLength(input, offset, length) == size
                  ? Snappy.uncompress(input, offset, length, output, 0)
                  : -1;
          case ZSTD -> {
            if (zstdDecompressor == null) {
              zstdDecompressor = new ZstdDecompressCtx();
            }
            yield zstdDecompressor.decompressByteArray(output, 0, size, input, offset, length);
          }
          case GZIP -> {
            try (InputStream gzip =
                new GZIPInputStream(new ByteArrayInputStream(input, offset, length), 1 << 16)) {
              int read = gzip.readNBytes(output, 0, size);
              yield gzip.read() < 0 ? read : -1;
            }
          }
          default -> throw unsupported(codec);
        };
    if (actual != size) {
      throw new IOException("a page does not have its stated size of " + size + " bytes");
    }
    return output;
  }

  @Override
  public void close() {
    if (zstdCompressor != null) {
      zstdCompressor.close();
    }
    if (zstdDecompressor != null) {
      zstdDecompressor.close();
    }
  }

  private static FirnException unsupported(CompressionCodec codec) {
    return new FirnException("the " + codec + " codec is not supported");
  }

  private static final class Gzip extends GZIPOutputStream {
    Gzip(OutputStream output, int level) throws IOException {
      super(output, 1 << 13);
      def.setLevel(level);
    }
  }
}
