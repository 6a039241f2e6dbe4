package dev.firn.e2e;

import static java.nio.charset.StandardCharsets.UTF_8;

import com.fasterxml.jackson.databind.node.ObjectNode;
import com.sun.net.httpserver.HttpServer;
import dev.firn.internal.table.json.Json;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.ByteBuffer;
import java.util.Base64;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.avro.Schema;
import org.apache.avro.generic.GenericDatumReader;
import org.apache.avro.generic.GenericDatumWriter;
import org.apache.avro.io.DecoderFactory;
import org.apache.avro.io.EncoderFactory;

/**
 * The part of Confluent's Schema Registry that consumers use, as its API reference describes it.
 */
final class SchemaRegistry implements AutoCloseable {
  static final String USER_INFO = "reader:registry-secret";

  static final int FORBIDDEN = 403;

  /** How many requests are yet to be answered with a server error. */
  final AtomicInteger outages = new AtomicInteger();

  private final Map<String, ObjectNode> byPath = new ConcurrentHashMap<>();
  private final HttpServer server =
      HttpServer.create(new InetSocketAddress(InetAddress.getLoopbackAddress(), 0), 0);

  SchemaRegistry() throws IOException {
    server.createContext(
        "/",
        exchange -> {
          ObjectNode found = byPath.get(exchange.getRequestURI().getPath());
          boolean allowed =
              ("Basic " + Base64.getEncoder().encodeToString(USER_INFO.getBytes(UTF_8)))
                  .equals(exchange.getRequestHeaders().getFirst("Authorization"));
          int code =
              !allowed
                  ? 40101
                  : exchange.getRequestURI().getPath().equals("/schemas/ids/" + FORBIDDEN)
                      ? 40301
                      : outages.getAndUpdate(left -> Math.max(0, left - 1)) > 0
                          ? 50001
                          : found == null ? 40403 : 20000;
          byte[] body =
              (code == 20000
                      ? found
                      : Json.object().put("error_code", code).put("message", "Refused"))
                  .toString()
                  .getBytes(UTF_8);
          exchange
              .getResponseHeaders()
              .set("Content-Type", "application/vnd.schemaregistry.v1+json");
          exchange.sendResponseHeaders(code / 100, body.length);
          exchange.getResponseBody().write(body);
          exchange.close();
        });
    server.start();
  }

  String url() {
    return "http://127.0.0.1:" + server.getAddress().getPort();
  }

  /** Returns the answer, to add to. Single quotes stand for double ones. */
  ObjectNode serve(String path, String schema) {
    return byPath.computeIfAbsent(
        path, unused -> Json.object().put("schema", schema.replace('\'', '"')));
  }

  /** A record in Avro's JSON form as a message in the wire format, by Avro's own encoder. */
  static byte[] encode(int id, String schemaText, String json) throws IOException {
    Schema schema = new Schema.Parser().parse(schemaText.replace('\'', '"'));
    Object record =
        new GenericDatumReader<>(schema)
            .read(null, DecoderFactory.get().jsonDecoder(schema, json.replace('\'', '"')));
    ByteArrayOutputStream bytes = new ByteArrayOutputStream();
    bytes.write(ByteBuffer.allocate(5).put((byte) 0).putInt(id).array());
    new GenericDatumWriter<>(schema)
        .write(record, EncoderFactory.get().directBinaryEncoder(bytes, null));
    return bytes.toByteArray();
  }

  @Override
  public void close() {
    server.stop(0);
  }
}
