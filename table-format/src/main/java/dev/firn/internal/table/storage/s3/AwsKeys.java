package dev.firn.internal.table.storage.s3;

import dev.firn.FirnException;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import software.amazon.awssdk.auth.credentials.AwsBasicCredentials;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.auth.credentials.AwsSessionCredentials;
import software.amazon.awssdk.auth.credentials.DefaultCredentialsProvider;
import software.amazon.awssdk.auth.credentials.StaticCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkClientException;
import software.amazon.awssdk.regions.Region;
import software.amazon.awssdk.regions.providers.DefaultAwsRegionProviderChain;

/** Keys from properties, or else the SDK's standard chain. */
public final class AwsKeys {
  private AwsKeys() {}

  /**
   * From {@code access-key-id}, {@code secret-access-key} and {@code session-token} after a prefix.
   */
  public static AwsCredentialsProvider from(Map<String, String> properties, String prefix) {
    String id = properties.get(prefix + "access-key-id");
    String secret = properties.get(prefix + "secret-access-key");
    String token = properties.get(prefix + "session-token");
    if (id == null && secret == null && token == null) {
      return StandardChain.PROVIDER;
    }
    if (id == null || secret == null || id.isBlank() || secret.isBlank()) {
      throw new FirnException(
          "Set both '"
              + prefix
              + "access-key-id' and '"
              + prefix
              + "secret-access-key', or neither");
    }
    return StaticCredentialsProvider.create(
        token == null
            ? AwsBasicCredentials.create(id, secret)
            : AwsSessionCredentials.create(id, secret, token));
  }

  /** The region that is given, or else the one that the environment names. */
  public static Region region(@Nullable String given, String option) {
    try {
      return given != null ? Region.of(given) : new DefaultAwsRegionProviderChain().getRegion();
    } catch (SdkClientException | IllegalArgumentException e) {
      throw new FirnException(
          "No AWS region is known. Set the option '" + option + "', or AWS_REGION", e);
    }
  }

  private static final class StandardChain {
    static final AwsCredentialsProvider PROVIDER = DefaultCredentialsProvider.builder().build();
  }
}
