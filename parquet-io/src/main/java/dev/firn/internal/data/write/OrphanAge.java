package dev.firn.internal.data.write;

import java.time.Duration;

/** How long a file that Firn has written can wait for its commit. */
public final class OrphanAge {
  /**
   * Orphan cleanup leaves younger files alone. Open files and the manifests of a commit under way
   * are in no checkpoint and no snapshot.
   */
  public static final Duration MINIMUM = Duration.ofHours(24);

  /** Up to this age, a commit has hours to finish before orphan cleanup could take the file. */
  public static final Duration SAFE_TO_COMMIT = MINIMUM.minusHours(4);

  private OrphanAge() {}
}
