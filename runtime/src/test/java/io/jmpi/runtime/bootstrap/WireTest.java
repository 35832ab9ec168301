package io.jmpi.runtime.bootstrap;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.io.ByteArrayInputStream;
import java.io.DataInputStream;
import java.io.IOException;
import java.net.ProtocolException;
import java.time.Duration;
import java.util.Arrays;
import java.util.BitSet;
import java.util.HexFormat;
import java.util.List;
import java.util.Random;
import java.util.stream.LongStream;
import net.jqwik.api.ForAll;
import net.jqwik.api.Property;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class WireTest {
    private static DataInputStream stream(byte[] bytes) {
        return new DataInputStream(new ByteArrayInputStream(bytes));
    }

    @Property(seed = "1", tries = 200)
    void messagesSurviveTheTrip(@ForAll String text, @ForAll int number) throws IOException {
        for (Report report :
                List.of(new Report.Hello(text, number, 7), new Report.Fail(text), new Report.Abort(number, text))) {
            DataInputStream in = stream(Wire.encode(report));
            assertThat(in.readInt()).isEqualTo(in.available());
            assertThat(Wire.readReport(in, 2)).isEqualTo(report);
        }
        for (Notice notice : List.of(new Notice.Failed(1, text), new Notice.Ended(text), new Notice.TimedOut(text))) {
            assertThat(Wire.readNotice(stream(Wire.encode(notice)), 2)).isEqualTo(notice);
        }
    }

    @Test
    void votesAndVerdictsSurviveTheTripInTheLargestJob() throws IOException {
        BitSet all = new BitSet();
        all.set(0, Job.MAX_SIZE);
        Vote.Poll poll = new Vote.Poll(new CommunicatorId(3, 1L << 40), 9);
        Report vote = new Report.Cast(new Vote(
                poll, new ContextMap(all, LongStream.range(0, Job.MAX_SIZE).toArray()), all, Vote.Motion.SHRINK, -1));
        Notice verdict = new Notice.Decided(new Verdict(
                poll, List.of(new Verdict.Ballot(1, Vote.Motion.ADMIT, 5)), 0, new Verdict.Successor(-8, 3)));
        DataInputStream in = stream(Wire.encode(vote));

        assertThat(in.readInt()).isLessThan(Wire.maxReportBytes(Job.MAX_SIZE));
        assertThat(Wire.readReport(in, Job.MAX_SIZE)).isEqualTo(vote);
        assertThat(Wire.readNotice(stream(Wire.encode(verdict)), 2)).isEqualTo(verdict);
    }

    @Test
    void anyTextFitsAReport() {
        assertThat(Wire.encode(new Report.Abort(1, "€".repeat(100_000)))).hasSizeLessThan(Wire.maxReportBytes(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"00", "0c7fffffff", "0cffffffff", "0d00000003", "0d0000000100000002", "0effffffff0000"})
    void lengthsAndRanksOutOfRangeAreRefused(String hex) {
        assertThatThrownBy(() -> Wire.readNotice(stream(HexFormat.of().parseHex(hex)), 2))
                .isInstanceOf(ProtocolException.class);
    }

    @Test
    void damagedMessagesAreReadOrRefused() {
        List<byte[]> samples = List.of(
                Wire.encode(new Report.Hello("1.0", 1, 7)),
                Wire.encode(new Report.Card(new byte[9])),
                Wire.encode(new Report.Beat(Duration.ofSeconds(1))),
                Wire.encode(new Report.Abort(1, "why")),
                Wire.encode(new Notice.Cards(List.of(new byte[3], new byte[0]))),
                Wire.encode(new Notice.Left(List.of(0, 1))),
                Wire.encode(new Notice.Failed(1, "why")));
        Random random = new Random(1);
        int rounds = 50_000;
        int refused = 0;
        for (int round = 0; round < rounds; round++) {
            int sample = round % samples.size();
            byte[] bytes = Arrays.copyOf(samples.get(sample), 5 + random.nextInt(30));
            for (int damage = 1 + random.nextInt(3); damage > 0; damage--) {
                bytes[random.nextInt(bytes.length)] = (byte) (random.nextInt() >> random.nextInt(Integer.SIZE));
            }
            try {
                DataInputStream in = stream(bytes);
                boolean isReport = sample < 4;
                in.skipNBytes(isReport ? Wire.LENGTH_BYTES : 0);
                byte[] again = isReport ? Wire.encode(Wire.readReport(in, 2)) : Wire.encode(Wire.readNotice(in, 2));
                assertThat(again.length).as("nothing is made up").isLessThanOrEqualTo(2 * bytes.length);
            } catch (IOException expected) {
                refused++;
            }
        }
        assertThat(refused).isStrictlyBetween(0, rounds);
    }
}
