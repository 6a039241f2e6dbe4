package dev.firn.internal.cli.resume;

import dev.firn.FirnException;
import dev.firn.internal.cli.script.Fingerprints;
import dev.firn.internal.cli.script.SqlScript;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** The directory that {@code --state} names, in which each script has one of its own. */
public record StateRoot(Path path) {
  public StateRoot {
    path = path.toAbsolutePath().normalize();
  }

  /** Where the XDG specification puts the state of programs. */
  public static StateRoot ofUser() {
    Path home = variable("HOME").orElse(Path.of(System.getProperty("user.home")));
    return new StateRoot(
        variable("XDG_STATE_HOME").orElse(home.resolve(".local/state")).resolve("firn/sql"));
  }

  /** A script from a pipe has no path of its own, and is known by what it writes. */
  static String nameOf(SqlScript script) {
    Path file = script.file().toAbsolutePath().normalize();
    return Files.isRegularFile(file) && !file.toString().matches("/dev/(stdin|fd/.*)|/proc/.*")
        ? file.toString()
        : script.fingerprint();
  }

  /** The state of the script at that path, or else of one that writes the same. */
  Optional<Path> find(SqlScript script) throws IOException {
    if (!Files.isDirectory(path)) {
      return Optional.empty();
    }
    // People also pass the script's own directory, which is the one that the command prints.
    if (Files.exists(path.resolve(StateDirectory.JOURNAL))) {
      return Optional.of(path);
    }
    Map<Path, Journal> journals = journals();
    String fingerprint = script.writesWithCheckpoints() ? script.fingerprint() : "";
    return first(journals, journal -> journal.script().equals(nameOf(script)))
        .or(() -> first(journals, journal -> journal.fingerprint().equals(fingerprint)));
  }

  Path newDirectory(SqlScript script) {
    String name = String.valueOf(script.file().getFileName()).replaceAll("[^\\w.-]", "_");
    return path.resolve(
        name + "-" + Fingerprints.of(List.of(nameOf(script), script.fingerprint())));
  }

  private Map<Path, Journal> journals() throws IOException {
    Map<Path, Journal> journals = new LinkedHashMap<>();
    try (Stream<Path> entries = Files.list(path)) {
      for (Path directory : entries.sorted().toList()) {
        Path file = directory.resolve(StateDirectory.JOURNAL);
        try {
          journals.put(directory, Journal.fromJson(Files.readString(file)));
        } catch (IOException | FirnException notAJournal) {
          // It must not stop other scripts. Its own script comes to it by its name, and refuses.
        }
      }
    }
    return journals;
  }

  private static Optional<Path> first(Map<Path, Journal> journals, Predicate<Journal> test) {
    return journals.keySet().stream().filter(found -> test.test(journals.get(found))).findFirst();
  }

  private static Optional<Path> variable(String name) {
    return Optional.ofNullable(System.getenv(name)).map(Path::of).filter(Path::isAbsolute);
  }
}
