package dev.firn.internal.table.storage;

import static org.assertj.core.api.Assertions.assertThat;

import dev.firn.internal.table.HookedStorage;
import dev.firn.internal.table.storage.local.LocalStorage;
import java.io.IOException;
import java.nio.file.Path;
import java.util.List;
import java.util.Random;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class CachingStorageTest {
  @TempDir Path directory;
  private final HookedStorage store = new HookedStorage();
  private final Random random = new Random(1);

  private String file(String name, int length) throws IOException {
    String location = Locations.normalize(directory.resolve(name).toString());
    byte[] content = new byte[length];
    random.nextBytes(content);
    store.write(location, content);
    return location;
  }

  private static void read(Storage cache, String location) throws IOException {
    try (InputFile file = cache.open(location)) {
      assertThat(file.readRange(0, file.length())).isEqualTo(new LocalStorage().readAll(location));
    }
  }

  @Test
  void theFileThatWasUsedLongestAgoMakesRoom() throws IOException {
    Storage cache = new CachingStorage(store, 25_000);
    String a = file("a", 10_000);
    String b = file("b", 10_000);
    String c = file("c", 10_000);

    for (String location : List.of(a, b, a, c, a, b)) {
      read(cache, location);
    }

    assertThat(store.opened).containsExactly(a, b, c, b);
  }

  @Test
  void aLargeFileIsNotKept() throws IOException {
    Storage cache = new CachingStorage(store, 64 << 20);
    String large = file("large", 1 << 20);

    cache.readAll(large);
    read(cache, large);
    read(cache, large);

    assertThat(store.opened).hasSize(3);
  }

  @Test
  void aCallerCannotChangeWhatIsKept() throws IOException {
    Storage cache = new CachingStorage(store, 64 << 20);
    String small = file("small", 100);

    cache.readAll(small)[0]++;
    read(cache, small);

    assertThat(store.opened).hasSize(1);
  }
}
