package io.jmpi.runtime.bootstrap.protocol;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.runtime.bootstrap.server.JobState;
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

class MessageCodecTest {
    private static DataInputStream stream(byte[] bytes) {
        return new DataInputStream(new ByteArrayInputStream(bytes));
    }

    @Property(seed = "1", tries = 200)
    void messagesSurviveTheTrip(@ForAll String text, @ForAll int number) throws IOException {
        for (ClientMessage report : List.of(
                new ClientMessage.Hello(text, number, 7),
                new ClientMessage.Fail(text),
                new ClientMessage.Abort(number, text))) {
            DataInputStream in = stream(MessageCodec.encode(report));
            assertThat(in.readInt()).isEqualTo(in.available());
            assertThat(MessageCodec.readReport(in, 2)).isEqualTo(report);
        }
        for (ServerMessage notice : List.of(
                new ServerMessage.Failed(1, text), new ServerMessage.Ended(text), new ServerMessage.TimedOut(text))) {
            assertThat(MessageCodec.readNotice(stream(MessageCodec.encode(notice)), 2))
                    .isEqualTo(notice);
        }
    }

    @Test
    void votesAndVerdictsSurviveTheTripInTheLargestJob() throws IOException {
        BitSet all = new BitSet();
        all.set(0, JobState.MAX_SIZE);
        Vote.Poll poll = new Vote.Poll(new CommunicatorId(3, 1L << 40), 9);
        ClientMessage vote = new ClientMessage.Cast(new Vote(
                poll,
                new ContextMap(all, LongStream.range(0, JobState.MAX_SIZE).toArray()),
                all,
                Vote.Motion.SHRINK,
                -1));
        ServerMessage verdict = new ServerMessage.Decided(new Decision(
                poll, List.of(new Decision.Ballot(1, Vote.Motion.ADMIT, 5)), 0, new Decision.Successor(-8, 3)));
        DataInputStream in = stream(MessageCodec.encode(vote));

        assertThat(in.readInt()).isLessThan(MessageCodec.maxReportBytes(JobState.MAX_SIZE));
        assertThat(MessageCodec.readReport(in, JobState.MAX_SIZE)).isEqualTo(vote);
        assertThat(MessageCodec.readNotice(stream(MessageCodec.encode(verdict)), 2))
                .isEqualTo(verdict);
    }

    @Test
    void anyTextFitsAReport() {
        assertThat(MessageCodec.encode(new ClientMessage.Abort(1, "€".repeat(100_000))))
                .hasSizeLessThan(MessageCodec.maxReportBytes(1));
    }

    @ParameterizedTest
    @ValueSource(strings = {"00", "0c7fffffff", "0cffffffff", "0d00000003", "0d0000000100000002", "0effffffff0000"})
    void lengthsAndRanksOutOfRangeAreRefused(String hex) {
        assertThatThrownBy(() -> MessageCodec.readNotice(stream(HexFormat.of().parseHex(hex)), 2))
                .isInstanceOf(ProtocolException.class);
    }

    @Test
    void damagedMessagesAreReadOrRefused() {
        List<byte[]> samples = List.of(
                MessageCodec.encode(new ClientMessage.Hello("1.0", 1, 7)),
                MessageCodec.encode(new ClientMessage.Card(new byte[9])),
                MessageCodec.encode(new ClientMessage.Beat(Duration.ofSeconds(1))),
                MessageCodec.encode(new ClientMessage.Abort(1, "why")),
                MessageCodec.encode(new ServerMessage.Cards(List.of(new byte[3], new byte[0]))),
                MessageCodec.encode(new ServerMessage.Left(List.of(0, 1))),
                MessageCodec.encode(new ServerMessage.Failed(1, "why")));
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
                in.skipNBytes(isReport ? MessageCodec.LENGTH_BYTES : 0);
                byte[] again = isReport
                        ? MessageCodec.encode(MessageCodec.readReport(in, 2))
                        : MessageCodec.encode(MessageCodec.readNotice(in, 2));
                assertThat(again.length).as("nothing is made up").isLessThanOrEqualTo(2 * bytes.length);
            } catch (IOException expected) {
                refused++;
            }
        }
        assertThat(refused).isStrictlyBetween(0, rounds);
    }
}
