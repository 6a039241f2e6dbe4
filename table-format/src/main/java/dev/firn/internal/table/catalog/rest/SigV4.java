package dev.firn.internal.table.catalog.rest;

import dev.firn.internal.table.config.TableProperties;
import dev.firn.internal.table.storage.s3.AwsKeys;
import java.io.IOException;
import java.net.URI;
import java.util.HashMap;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import software.amazon.awssdk.auth.credentials.AwsCredentialsProvider;
import software.amazon.awssdk.core.exception.SdkException;
import software.amazon.awssdk.http.ContentStreamProvider;
import software.amazon.awssdk.http.SdkHttpMethod;
import software.amazon.awssdk.http.SdkHttpRequest;
import software.amazon.awssdk.http.auth.aws.signer.AwsV4HttpSigner;

/** Signs requests for a catalog behind AWS's authentication, such as Glue or S3 Tables. */
final class SigV4 {
  private final AwsCredentialsProvider keys;
  private final String region;
  private final String service;

  private SigV4(Map<String, String> options) {
    keys = AwsKeys.from(options, "rest.");
    region =
        AwsKeys.region(
                options.getOrDefault("rest.signing-region", options.get("client.region")),
                "rest.signing-region")
            .id();
    service = options.getOrDefault("rest.signing-name", "execute-api");
  }

  static Optional<SigV4> of(Map<String, String> options) {
    TableProperties properties = new TableProperties(options);
    String type = properties.get("rest.auth.type").orElse("none").toLowerCase(Locale.ROOT);
    if (!Set.of("none", "oauth2", "sigv4").contains(type)) {
      throw properties.invalid("rest.auth.type", "none, oauth2 or sigv4");
    }
    return type.equals("sigv4") || properties.flag("rest.sigv4-enabled", false)
        ? Optional.of(new SigV4(options))
        : Optional.empty();
  }

  String principal() {
    return "the AWS access key " + keys.resolveCredentials().accessKeyId();
  }

  /** A bearer token moves to the header where servers that take both look for it. */
  Map<String, String> sign(String method, URI uri, Map<String, String> headers, byte[] body)
      throws IOException {
    SdkHttpRequest.Builder request =
        SdkHttpRequest.builder().method(SdkHttpMethod.fromValue(method)).uri(uri);
    headers.forEach(
        (name, value) ->
            request.putHeader(
                name.equalsIgnoreCase("Authorization") ? "Original-Authorization" : name, value));
    Map<String, String> signed = new HashMap<>();
    try {
      AwsV4HttpSigner.create()
          .sign(
              signing ->
                  signing
                      .identity(keys.resolveCredentials())
                      .request(request.build())
                      .payload(ContentStreamProvider.fromByteArray(body))
                      .putProperty(AwsV4HttpSigner.SERVICE_SIGNING_NAME, service)
                      .putProperty(AwsV4HttpSigner.REGION_NAME, region))
          .request()
          .forEachHeader((name, values) -> signed.put(name, String.join(",", values)));
    } catch (SdkException e) {
      throw new IOException("Cannot sign a request to the catalog: " + e.getMessage(), e);
    }
    signed.keySet().removeIf("Host"::equalsIgnoreCase);
    return signed;
  }
}
