package io.jmpi.runtime.trace;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.regex.Pattern;
import org.junit.jupiter.api.Test;

class RecorderTest {
    /** Perfetto multiplies the double by 1000, and rounds the product. */
    @Test
    void everyTimeKeepsItsNanosecondsInADouble() {
        StringBuilder trace = new StringBuilder();
        Recorder recorder = new Recorder(0, trace::append, false);
        for (int serial = 1; serial <= 20; serial++) {
            recorder.received(new Activity("received", "a message", "the world"), 1, serial);
        }
        recorder.flush();

        assertThat(Pattern.compile("\"ts\":([^,}]+)").matcher(trace).results().map(time -> time.group(1)))
                .hasSize(40)
                .allSatisfy(micros -> assertThat(Math.round(Double.parseDouble(micros) * 1000))
                        .isPositive()
                        .isEqualTo(Long.parseLong(micros.replace(".", ""))));
    }

    @Test
    void aPutThatWaitsTwiceIsTracedOnce() {
        StringBuilder trace = new StringBuilder();
        Recorder recorder = new Recorder(0, trace::append, false);
        Activity wait = new Activity("put", "put on rank 1", "the world");

        recorder.run(new Activity("put", "1 LONG at rank 1", "the world"), () -> {
            recorder.run(wait, () -> {});
            recorder.run(wait, () -> {});
        });
        recorder.flush();

        assertThat(trace).containsOnlyOnce("\"name\":\"put\"").contains("1 LONG at rank 1");
    }
}
