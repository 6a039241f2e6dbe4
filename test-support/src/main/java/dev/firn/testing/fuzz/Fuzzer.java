package dev.firn.testing.fuzz;

import static java.util.stream.Collectors.joining;
import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.FirnException;
import java.io.IOException;
import java.util.ArrayList;
import java.util.EnumMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Random;
import java.util.SplittableRandom;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Gives a decoder one damaged input for each seed. The decoder may return a result, or refuse with
 * an error that names the input. Any other exception fails the test, and so does a run that exceeds
 * the caps of {@link CappedThread}. {@link SeedRange} chooses the seeds.
 */
public final class Fuzzer<T> {
  private static final int MAX_FAILURES = 10;

  /** One way to read an input. Its results are compared by {@code equals}. */
  public interface Decoder<T> {
    Object decode(T input) throws IOException;
  }

  private enum Outcome {
    REFUSED,
    SAME_RESULT,
    OTHER_RESULT
  }

  private final String title;
  private final T valid;
  private final Mutator<T> mutator;
  private final List<Decoder<T>> decoders = new ArrayList<>();
  private final Map<Outcome, Integer> counts = new EnumMap<>(Outcome.class);

  /** The first failure of each kind, so that one long run shows them all. */
  private final Map<String, AssertionError> failures = new LinkedHashMap<>();

  private @Nullable String inputName;
  private boolean isUnnamed;
  private boolean checksummed;

  public Fuzzer(String title, T valid, Mutator<T> mutator) {
    this.title = title;
    this.valid = valid;
    this.mutator = mutator;
  }

  /** Each decoder gets every input. The outcomes that are counted are those of the first. */
  public Fuzzer<T> decoder(Decoder<T> decoder) {
    decoders.add(decoder);
    return this;
  }

  /** Every refusal must have this in its message. */
  public Fuzzer<T> errorsName(String name) {
    assertThat(name).as("The name that errors must have").isNotBlank();
    inputName = name;
    return this;
  }

  /** For the decoder of a single value, whose caller adds the name of the file or record. */
  public Fuzzer<T> unnamed() {
    isUnnamed = true;
    return this;
  }

  /** Any result must be that of the valid input. */
  public Fuzzer<T> checksummed() {
    checksummed = true;
    return this;
  }

  public void run(int defaultSeeds) throws IOException {
    if (isUnnamed == (inputName != null)) {
      throw new IllegalStateException("Call either errorsName or unnamed for " + title);
    }
    SeedRange seeds = SeedRange.withDefault(defaultSeeds);
    List<Object> expected = new ArrayList<>();
    for (Decoder<T> decoder : decoders) {
      expected.add(decoder.decode(valid));
    }
    try (CappedThread thread = new CappedThread()) {
      for (long seed = seeds.first(); seed < seeds.end() && !thread.isStuck(); seed++) {
        // The first numbers of a Random are much alike for neighbouring seeds.
        T input = mutator.mutate(valid, new Random(new SplittableRandom(seed).nextLong()));
        for (int i = 0; i < decoders.size() && !thread.isStuck(); i++) {
          Decoder<T> decoder = decoders.get(i);
          Object result = expected.get(i);
          try {
            Outcome outcome = thread.call(() -> outcome(decoder, input, result));
            if (i == 0) {
              counts.merge(outcome, 1, Integer::sum);
            }
          } catch (AssertionError e) {
            if (failures.size() < MAX_FAILURES) {
              failures.putIfAbsent(kind(e), new AssertionError(describe(seed, e), e));
            }
          }
        }
      }
    }
    report(seeds);
  }

  private Outcome outcome(Decoder<T> decoder, T input, Object expected) {
    try {
      if (decoder.decode(input).equals(expected)) {
        return Outcome.SAME_RESULT;
      }
    } catch (FirnException | IOException e) {
      if (e.getMessage() == null) {
        throw new AssertionError("The error has no message", e);
      }
      if (inputName != null && !e.getMessage().contains(inputName)) {
        throw new AssertionError("The error does not name " + inputName, e);
      }
      return Outcome.REFUSED;
    }
    if (checksummed) {
      throw new AssertionError("The result has changed in spite of a checksum");
    }
    return Outcome.OTHER_RESULT;
  }

  private void report(SeedRange seeds) {
    System.out.println("Fuzzed " + title + " with " + seeds.count() + " seeds: " + counts);
    if (!failures.isEmpty()) {
      throw new AssertionError(
          failures.values().stream().map(Throwable::getMessage).collect(joining("\n")),
          failures.values().iterator().next().getCause());
    }
    if (seeds.coversEveryOutcome()) {
      assertThat(counts)
          .as("The damage to %s is never noticed", title)
          .containsKey(Outcome.REFUSED);
      assertThat(checksummed || counts.size() > 1)
          .as("The damage to %s never gets past the first check", title)
          .isTrue();
    }
  }

  private String describe(long seed, AssertionError failure) {
    String cause = failure.getCause() == null ? "" : " (" + failure.getCause() + ")";
    return String.format(
        Locale.ROOT, "%s, %s: %s%.200s", title, SeedRange.flagsFor(seed), kind(failure), cause);
  }

  /** What went wrong, and where in Firn. */
  private static String kind(AssertionError failure) {
    return failure.getMessage()
        + Stream.ofNullable(failure.getCause())
            .flatMap(cause -> Stream.of(cause.getStackTrace()))
            .filter(frame -> frame.getClassName().startsWith("dev.firn.internal"))
            .findFirst()
            .map(frame -> " at " + frame.getFileName() + ":" + frame.getLineNumber())
            .orElse("");
  }
}
