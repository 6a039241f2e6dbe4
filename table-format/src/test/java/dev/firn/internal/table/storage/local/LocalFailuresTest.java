package dev.firn.internal.table.storage.local;

import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.firn.internal.table.storage.InputFile;
import dev.firn.internal.table.storage.OutputFile;
import java.io.IOException;
import java.nio.channels.FileChannel;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.condition.EnabledOnOs;
import org.junit.jupiter.api.condition.OS;
import org.junit.jupiter.api.io.TempDir;

@EnabledOnOs(OS.LINUX)
class LocalFailuresTest {
  @TempDir Path directory;

  @Test
  void aFullDiskNamesTheFile() throws IOException {
    FileChannel full = FileChannel.open(Path.of("/dev/full"), StandardOpenOption.WRITE);
    try (OutputFile file =
        new LocalStorage.Output("file:/lake/a.parquet", directory.resolve("a.parquet"), full)) {
      assertThatThrownBy(() -> file.write(new byte[1], 0, 1))
          .hasMessage("file:/lake/a.parquet: No space left on device");
      assertThatThrownBy(file::finish).hasMessageStartingWith("file:/lake/a.parquet: ");
    }
  }

  @Test
  void aFailedReadNamesTheFile() throws IOException {
    try (InputFile file = new LocalStorage().open("file:" + directory)) {
      assertThatThrownBy(() -> file.readFully(0, new byte[1], 0, 1))
          .hasMessage("file:" + directory + ": Is a directory");
    }
  }
}
