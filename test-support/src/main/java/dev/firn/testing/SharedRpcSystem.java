package dev.firn.testing;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.UnknownHostException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;
import org.apache.flink.configuration.Configuration;
import org.apache.flink.configuration.CoreOptions;
import org.apache.flink.runtime.rpc.AddressResolution;
import org.apache.flink.runtime.rpc.RpcSystem;
import org.apache.flink.runtime.rpc.RpcSystemLoader;
import org.apache.flink.runtime.rpc.pekko.PekkoRpcSystemLoader;
import org.jspecify.annotations.Nullable;

/**
 * Loads the classes of Flink's RPC once in a JVM. Each cluster would otherwise unpack, load and
 * compile its own Pekko and Scala, which takes seconds. Clusters share no actors through it.
 */
public final class SharedRpcSystem implements RpcSystemLoader {
  private static @Nullable RpcSystem shared;

  /** Ahead of Flink's own loader. */
  @Override
  public int getLoadPriority() {
    return -1;
  }

  @Override
  public RpcSystem loadRpcSystem(Configuration unused) {
    return shared();
  }

  private static synchronized RpcSystem shared() {
    if (shared == null) {
      try {
        shared = new KeptOpen(unpack());
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
    }
    return shared;
  }

  private static RpcSystem unpack() throws IOException {
    Path directory = Files.createTempDirectory("firn-rpc");
    RpcSystem system =
        new PekkoRpcSystemLoader()
            .loadRpcSystem(new Configuration().set(CoreOptions.TMP_DIRS, directory.toString()));
    // Not in a shutdown hook, since clusters stop in those.
    try (Stream<Path> files = Files.walk(directory)) {
      files.forEach(file -> file.toFile().deleteOnExit());
    }
    return system;
  }

  /** Passes on everything but {@code close}. */
  private record KeptOpen(RpcSystem system) implements RpcSystem {
    @Override
    public RpcServiceBuilder localServiceBuilder(Configuration config) {
      return system.localServiceBuilder(config);
    }

    @Override
    public RpcServiceBuilder remoteServiceBuilder(
        Configuration config, @Nullable String address, String ports) {
      return system.remoteServiceBuilder(config, address, ports);
    }

    @Override
    public String getRpcUrl(
        String host, int port, String endpoint, AddressResolution resolution, Configuration config)
        throws UnknownHostException {
      return system.getRpcUrl(host, port, endpoint, resolution, config);
    }

    @Override
    public InetSocketAddress getInetSocketAddressFromRpcUrl(String url) throws Exception {
      return system.getInetSocketAddressFromRpcUrl(url);
    }

    @Override
    public long getMaximumMessageSizeInBytes(Configuration config) {
      return system.getMaximumMessageSizeInBytes(config);
    }
  }
}
