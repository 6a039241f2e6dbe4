package dev.firn;

/** A refusal or failure whose message names the cause and is meant for the operator. */
@PublicApi
public class FirnException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  public FirnException(String message) {
    super(message);
  }

  public FirnException(String message, Throwable cause) {
    super(message, cause);
  }
}
