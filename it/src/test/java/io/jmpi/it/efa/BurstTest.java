package io.jmpi.it.efa;

import static org.assertj.core.api.Assertions.assertThat;

import io.jmpi.btl.Channel;
import io.jmpi.btl.FrameHandler;
import io.jmpi.btl.ofi.OfiBtl;
import io.jmpi.ofi.provider.EndpointConfig;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** The provider stores without a bound whatever finds no receive, so the senders must bound a burst. */
class BurstTest {
    private static final class Counting implements FrameHandler {
        int frames;

        @Override
        public void onFrame(long address, int length) {
            frames++;
        }

        @Override
        public void onBroken(String cause) {
            throw new AssertionError(cause);
        }
    }

    @ParameterizedTest
    @CsvSource({"2, 128", "256, 32", "1000, 8"})
    void theLargerTheJobTheFewerFramesEachPeerSendsToARankThatIsBusy(int jobSize, int window) {
        try (OfiBtl sender = open(jobSize);
                OfiBtl receiver = open(jobSize)) {
            Counting arrivals = new Counting();
            Channel channel = sender.connect(receiver.address(), new Counting());
            receiver.connect(sender.address(), arrivals);
            int sent = 0;
            for (int idlePolls = 0; idlePolls < 1000; idlePolls++) {
                for (sender.poll(); channel.claim(8) != Channel.NO_ROOM; sent++) {
                    channel.commit(8);
                }
            }
            assertThat(sent).isEqualTo(window);

            while (arrivals.frames < sent || channel.claim(8) == Channel.NO_ROOM) {
                assertThat(Thread.interrupted()).as("the deadline").isFalse();
                receiver.poll();
                sender.poll();
            }
        }
    }

    private static OfiBtl open(int jobSize) {
        EndpointConfig config = new EndpointConfig("efa", true, 1);
        return OfiBtl.forFrames(
                List.of(TrafficTest.withRdma().getLast().load().open(config)), Duration.ofMinutes(1), jobSize);
    }
}
