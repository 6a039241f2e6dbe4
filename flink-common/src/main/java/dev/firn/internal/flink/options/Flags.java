package dev.firn.internal.flink.options;

import dev.firn.FirnException;
import java.time.Duration;
import picocli.CommandLine;

/** Reads flags in one way for the {@code firn} command and for the jars of its jobs. */
public final class Flags {
  private Flags() {}

  public static CommandLine parser(Object command) {
    return new CommandLine(command)
        .setExpandAtFiles(false)
        .setCaseInsensitiveEnumValuesAllowed(true)
        .registerConverter(Duration.class, Flags::duration);
  }

  /** For {@code flink run}, which shows nothing but an exception. */
  public static <T> T parse(T flags, String... args) {
    CommandLine parser = parser(flags).setCommandName("flink run JAR");
    try {
      parser.parseArgs(args);
    } catch (CommandLine.ParameterException e) {
      throw new FirnException(
          describe(e) + "\n" + parser.getUsageMessage(CommandLine.Help.Ansi.OFF));
    }
    return flags;
  }

  /** A value that should have been quoted comes back in pieces, and may be a secret. */
  public static String describe(CommandLine.ParameterException mistake) {
    return String.valueOf(mistake.getMessage())
        .replaceAll("(?i)((?:passw|secret|token|user\\.info)[^=']*=)[^']*", "$1***");
  }

  private static Duration duration(String text) {
    try {
      return Durations.parse(text);
    } catch (FirnException e) {
      throw new CommandLine.TypeConversionException(e.getMessage());
    }
  }
}
