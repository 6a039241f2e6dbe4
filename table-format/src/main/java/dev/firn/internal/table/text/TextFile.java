package dev.firn.internal.table.text;

import dev.firn.FirnException;
import java.io.IOException;
import java.nio.charset.CharacterCodingException;
import java.nio.file.Files;
import java.nio.file.NoSuchFileException;
import java.nio.file.Path;

/** Reads the small files that users name in flags. */
public final class TextFile {
  private TextFile() {}

  /** Without any byte-order mark. The kind of file is for messages. */
  public static String read(Path file, String kind) {
    try {
      return Files.readString(file).replaceFirst("^\\uFEFF", "");
    } catch (NoSuchFileException e) {
      throw new FirnException("The " + kind + " " + file + " does not exist", e);
    } catch (CharacterCodingException e) {
      throw new FirnException("The " + kind + " " + file + " is not in UTF-8", e);
    } catch (IOException e) {
      throw new FirnException("Cannot read the " + kind + " " + file + ": " + e.getMessage(), e);
    }
  }
}
