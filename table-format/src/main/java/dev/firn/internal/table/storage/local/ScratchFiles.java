package dev.firn.internal.table.storage.local;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;

/** Local files that last only as long as they are open. */
public final class ScratchFiles {
  private ScratchFiles() {}

  /** On Unix this unlinks the file at once, so not even a killed process leaves it behind. */
  public static FileChannel open(Path directory, String suffix) throws IOException {
    return FileChannel.open(
        Files.createTempFile(directory, "firn-", suffix),
        StandardOpenOption.READ,
        StandardOpenOption.WRITE,
        StandardOpenOption.DELETE_ON_CLOSE);
  }

  /** In slices, since a channel copies each write whole into direct memory, which is scarce. */
  public static void append(FileChannel file, byte[] bytes, int offset, int length, int sliceBytes)
      throws IOException {
    for (int done = 0; done < length; ) {
      done +=
          file.write(ByteBuffer.wrap(bytes, offset + done, Math.min(sliceBytes, length - done)));
    }
  }
}
