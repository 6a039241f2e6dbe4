package dev.firn;

/** A refusal or failure whose message names the cause and is meant for the operator. */
@PublicApi
public class FirnException extends RuntimeException {
  private static final long serialVersionUID = 1L;

  /** Firn throws these; a program only needs to catch them. */
  public FirnException(String message) {
    super(message);
  }

  /** With the failure that the message explains. */
  public FirnException(String message, Throwable cause) {
    super(message, cause);
  }
}
