package dev.firn.internal.table.text;

import dev.firn.FirnException;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/** A cursor over SQL-like text: words, `quoted names`, 'strings', numbers and symbols. */
public final class Tokens {
  private static final Pattern WORD = Pattern.compile("[\\p{L}_$][\\p{L}\\p{M}\\p{N}_$]*");
  private static final Pattern NUMBER =
      Pattern.compile("[-+]?(\\d+\\.?\\d*|\\.\\d+)([eE][-+]?\\d+)?");
  private static final Pattern QUOTED_NAME =
      Pattern.compile("`(?:[^`]++|``)*+`|\"(?:[^\"]++|\"\")*+\"");
  private static final Pattern STRING = Pattern.compile("'(?:[^']++|'')*+'");

  private final String text;
  private int position;

  public Tokens(String text) {
    this.text = text;
    skipSpace();
  }

  /** A name as this class reads it back. */
  public static String quote(String name) {
    return WORD.matcher(name).matches() ? name : "`" + name.replace("`", "``") + "`";
  }

  public boolean atEnd() {
    return position == text.length();
  }

  /** Consumes a symbol, or a keyword in any case, if it comes next. */
  public boolean accept(String token) {
    boolean found =
        WORD.matcher(token).matches()
            ? peek(WORD).filter(token::equalsIgnoreCase).isPresent()
            : text.startsWith(token, position);
    if (found) {
      advance(token);
    }
    return found;
  }

  public void expect(String token) {
    if (!accept(token)) {
      throw expected("'" + token + "'");
    }
  }

  public Optional<String> number() {
    return peek(NUMBER).map(this::advance);
  }

  public Optional<String> string() {
    return peek(STRING).map(this::advance).map(Tokens::unquote);
  }

  /** Names joined by dots. */
  public List<String> path() {
    List<String> path = new ArrayList<>();
    do {
      path.add(
          peek(WORD)
              .map(this::advance)
              .or(() -> peek(QUOTED_NAME).map(this::advance).map(Tokens::unquote))
              .orElseThrow(() -> expected("a column name")));
    } while (accept("."));
    return path;
  }

  public FirnException expected(String what) {
    return new FirnException(
        "Expected " + what + (atEnd() ? " at the end" : " at: " + text.substring(position)));
  }

  private Optional<String> peek(Pattern pattern) {
    Matcher matcher = pattern.matcher(text).region(position, text.length());
    return matcher.lookingAt() ? Optional.of(matcher.group()) : Optional.empty();
  }

  private String advance(String token) {
    position += token.length();
    skipSpace();
    return token;
  }

  private void skipSpace() {
    while (!atEnd()
        && (Character.isWhitespace(text.charAt(position))
            || Character.isSpaceChar(text.charAt(position)))) {
      position++;
    }
  }

  private static String unquote(String quoted) {
    String quote = quoted.substring(0, 1);
    return quoted.substring(1, quoted.length() - 1).replace(quote + quote, quote);
  }
}
