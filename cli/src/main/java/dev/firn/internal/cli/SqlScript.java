package dev.firn.internal.cli;

import static java.nio.charset.StandardCharsets.UTF_8;

import dev.firn.FirnException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.CharacterCodingException;
import java.nio.charset.Charset;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HexFormat;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** Splits a script into statements, at the semicolons that are not in quotes, comments or a set. */
final class SqlScript {
  private static final Pattern TOKEN =
      Pattern.compile(
          "(?<skip>\\s+|--[^\\r\\n]*|/\\*(?!\\+).*?\\*/)|/\\*.*?\\*/|'[^']*'|`[^`]*`|\"[^\"]*\"|(?<unclosed>['`\"]|/\\*)|\\w+|.",
          Pattern.DOTALL);
  private static final int HEADLINE_CHARS = 70;

  /** A statement without its semicolon, and the line on which it starts. */
  record Statement(String text, int line) {
    /** Stops short of any option or setting, since those may hold passwords. */
    String headline() {
      String start = text.split("\\R|\\(|=", 2)[0].strip();
      String shown = start.substring(0, Math.min(start.length(), HEADLINE_CHARS));
      return shown.equals(text) ? text : shown + " ...";
    }
  }

  private SqlScript() {}

  static List<Statement> read(Path file) throws IOException {
    if (Files.isDirectory(file)) {
      throw new FirnException(file + " is a directory, not a script");
    }
    byte[] bytes = Files.readAllBytes(file);
    // Windows tools save UTF-16 behind a byte-order mark.
    boolean utf16 =
        bytes.length > 1 && Set.of("fffe", "feff").contains(HexFormat.of().formatHex(bytes, 0, 2));
    Charset charset = utf16 ? StandardCharsets.UTF_16 : UTF_8;
    String script;
    try {
      script = charset.newDecoder().decode(ByteBuffer.wrap(bytes)).toString();
    } catch (CharacterCodingException e) {
      throw new FirnException(file + " is not " + charset + " text. Save it as UTF-8", e);
    }
    return split(script.replaceFirst("^\uFEFF", "").replaceAll("\r\n?", "\n"), file);
  }

  private static List<Statement> split(String script, Path file) {
    List<Statement> statements = new ArrayList<>();
    List<String> words = new ArrayList<>();
    int start = 0;
    int end = 0;
    Matcher token = TOKEN.matcher(script);
    while (token.find()) {
      if (token.group("unclosed") != null) {
        throw new FirnException(
            file + ":" + line(script, token.start()) + ": " + token.group() + " is never closed");
      }
      if (token.group("skip") != null) {
        continue;
      }
      if (token.group().equals(";") && !isOpenSet(words)) {
        if (!words.isEmpty()) {
          statements.add(new Statement(script.substring(start, end), line(script, start)));
        }
        words.clear();
      } else {
        start = words.isEmpty() ? token.start() : start;
        end = token.end();
        words.add(token.group().toUpperCase(Locale.ROOT));
      }
    }
    if (!words.isEmpty()) {
      statements.add(new Statement(script.substring(start, end), line(script, start)));
    }
    return statements;
  }

  /** A set ends at an END that follows a semicolon; any other END belongs to a CASE. */
  private static boolean isOpenSet(List<String> words) {
    return Collections.indexOfSubList(words, List.of("STATEMENT", "SET", "BEGIN")) >= 0
        && !words.subList(words.size() - 2, words.size()).equals(List.of(";", "END"));
  }

  private static int line(String script, int position) {
    return 1 + (int) script.chars().limit(position).filter(c -> c == '\n').count();
  }
}
