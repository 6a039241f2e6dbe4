package dev.firn.internal.maintenance.run;

import java.io.Serializable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Where the job says what it does. It is called in the JobManager. */
public interface Reporter extends Serializable {
  void progress(String line);

  void warn(String line);

  /** Writes to the log. */
  record Logging() implements Reporter {
    private static final Logger LOG = LoggerFactory.getLogger(Reporter.class);

    @Override
    public void progress(String line) {
      LOG.info(line);
    }

    @Override
    public void warn(String line) {
      LOG.warn(line);
    }
  }
}
