package dev.firn.internal.cli;

import java.io.FileDescriptor;
import java.io.FileOutputStream;
import java.io.IOException;

/** Standard output that ends the process quietly when its reader has gone, as Unix tools do. */
final class StandardOutput extends FileOutputStream {
  private static final int KILLED_BY_SIGPIPE = 141;

  StandardOutput() {
    super(FileDescriptor.out);
  }

  @Override
  @SuppressWarnings("SystemExitOutsideMain")
  public void write(byte[] bytes, int offset, int length) throws IOException {
    try {
      super.write(bytes, offset, length);
    } catch (IOException e) {
      if ("Broken pipe".equals(e.getMessage())) {
        System.exit(KILLED_BY_SIGPIPE);
      }
      throw e;
    }
  }
}
