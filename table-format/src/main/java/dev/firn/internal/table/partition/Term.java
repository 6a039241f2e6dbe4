package dev.firn.internal.table.partition;

import dev.firn.FirnException;
import dev.firn.internal.table.schema.Column;
import dev.firn.internal.table.schema.PrimitiveType;
import dev.firn.internal.table.schema.Schema;
import dev.firn.internal.table.schema.Type;
import dev.firn.internal.table.text.Tokens;
import java.util.List;
import java.util.Locale;
import java.util.stream.Collectors;

/** A transform of a column as users write it, such as {@code bucket(16, id)}, or a column alone. */
public record Term(Transform transform, Column column) {
  public Term {
    if (!(column.type() instanceof PrimitiveType type) || !transform.appliesTo(type)) {
      throw new FirnException(
          transform
              + " does not apply to column '"
              + column.name()
              + "' of type "
              + column.type()
              + (column.type().kind() == Type.Kind.DATE && transform.isTemporal()
                  ? ". Use day(" + column.name() + ")"
                  : transform.isTemporal() ? ". It needs a date or a timestamp" : ""));
    }
  }

  /** A term whose column has not been looked up. */
  public record Named(Transform transform, List<String> path) {
    static Named parse(Tokens tokens) {
      List<String> path = tokens.path();
      if (!tokens.accept("(")) {
        return new Named(Transform.parse("identity"), path);
      }
      Named term = new Named(Term.transform(String.join(".", path), tokens), tokens.path());
      tokens.expect(")");
      return term;
    }

    Term in(Schema schema) {
      return new Term(transform, schema.resolve(path));
    }
  }

  public static Term parse(Tokens tokens, Schema schema) {
    return Named.parse(tokens).in(schema);
  }

  public static String format(Transform transform, int sourceId, Schema schema) {
    String column =
        schema
            .column(sourceId)
            .map(
                source ->
                    source.path().stream().map(Tokens::quote).collect(Collectors.joining(".")))
            .orElse("<dropped column " + sourceId + ">");
    return switch (transform.kind()) {
      case IDENTITY -> column;
      case BUCKET -> "bucket(" + transform.parameter() + ", " + column + ")";
      case TRUNCATE -> "truncate(" + transform.parameter() + ", " + column + ")";
      default -> transform + "(" + column + ")";
    };
  }

  private static Transform transform(String function, Tokens tokens) {
    String name = function.toLowerCase(Locale.ROOT);
    return switch (name) {
      case "identity", "void", "year", "month", "day", "hour" -> Transform.parse(name);
      case "years", "months", "days", "hours" ->
          Transform.parse(name.substring(0, name.length() - 1));
      case "bucket", "truncate" -> {
        String parameter =
            tokens
                .number()
                .orElseThrow(() -> tokens.expected("a number, as in " + name + "(16, column),"));
        Transform transform = Transform.parse(name + "[" + parameter + "]");
        if (transform.kind() == Transform.Kind.UNKNOWN) {
          throw new FirnException(name + " takes a positive 32-bit integer, not " + parameter);
        }
        tokens.expect(",");
        yield transform;
      }
      default ->
          throw new FirnException(
              "There is no transform '"
                  + function
                  + "'. Use year, month, day, hour, bucket, truncate, or a column alone");
    };
  }
}
