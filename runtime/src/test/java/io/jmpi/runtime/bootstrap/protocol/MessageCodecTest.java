package io.jmpi.runtime.bootstrap.protocol;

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

class MessageCodecTest {
    private static DataInputStream stream(byte[] bytes) {
        return new DataInputStream(new ByteArrayInputStream(bytes));
    }

    @Property(seed = "1", tries = 200)
    void messagesSurviveTheTrip(@ForAll String text, @ForAll int number) throws IOException {
        for (ClientMessage message : List.of(
                new ClientMessage.Hello(text, number, 7),
                new ClientMessage.Fail(text),
                new ClientMessage.Abort(number, text))) {
            DataInputStream in = stream(MessageCodec.encode(message));
            assertThat(in.readInt()).isEqualTo(in.available());
            assertThat(MessageCodec.readClientMessage(in.readAllBytes(), 2)).isEqualTo(message);
        }
        for (ServerMessage notice : List.of(
                new ServerMessage.Beat(),
                new ServerMessage.Failed(1, text),
                new ServerMessage.Ended(text),
                new ServerMessage.TimedOut(text))) {
            assertThat(MessageCodec.readServerMessage(stream(MessageCodec.encode(notice)), 2))
                    .isEqualTo(notice);
        }
    }

    @Test
    void votesAndDecisionsSurviveTheTripInTheLargestJob() throws IOException {
        BitSet all = new BitSet();
        all.set(0, JobUri.MAX_SIZE);
        Vote.RoundId round = new Vote.RoundId(new CommunicatorId(3, 1L << 40), 9);
        ClientMessage vote = new ClientMessage.CastVote(new Vote(
                round,
                new ContextMap(all, LongStream.range(0, JobUri.MAX_SIZE).toArray()),
                all,
                Vote.Motion.SHRINK,
                -1));
        ServerMessage decision = new ServerMessage.Decided(new Decision(
                round, List.of(new Decision.Ballot(1, Vote.Motion.ADMIT, 5)), 0, new Decision.Successor(-8, 3)));
        DataInputStream in = stream(MessageCodec.encode(vote));

        assertThat(in.readInt()).isLessThan(MessageCodec.maxClientMessageBytes(JobUri.MAX_SIZE));
        assertThat(MessageCodec.readClientMessage(in.readAllBytes(), JobUri.MAX_SIZE))
                .isEqualTo(vote);
        assertThat(MessageCodec.readServerMessage(stream(MessageCodec.encode(decision)), 2))
                .isEqualTo(decision);
    }

    @Test
    void anyTextFitsAClientMessage() {
        assertThat(MessageCodec.encode(new ClientMessage.Abort(1, "€".repeat(100_000))))
                .hasSizeLessThan(MessageCodec.maxClientMessageBytes(1));
    }

    @ParameterizedTest
    @ValueSource(
            strings = {
                "ffffffff",
                "7fffffff",
                "0000000100",
                "00000005217fffffff",
                "0000000521ffffffff",
                "000000052200000003",
                "00000009220000000100000002",
                "0000000923ffffffff00000000"
            })
    void lengthsAndRanksOutOfRangeAreRefused(String hex) {
        assertThatThrownBy(() ->
                        MessageCodec.readServerMessage(stream(HexFormat.of().parseHex(hex)), 2))
                .isInstanceOf(ProtocolException.class);
    }

    @Test
    void damagedMessagesAreReadOrRefused() {
        List<byte[]> samples = List.of(
                MessageCodec.encode(new ClientMessage.Hello("1.0", 1, 7)),
                MessageCodec.encode(new ClientMessage.ModexPut(new byte[9])),
                MessageCodec.encode(new ClientMessage.Beat(Duration.ofSeconds(1))),
                MessageCodec.encode(new ClientMessage.Abort(1, "why")),
                MessageCodec.encode(new ServerMessage.ModexResult(List.of(new byte[3], new byte[0]))),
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
                boolean isClientMessage = sample < 4;
                in.skipNBytes(isClientMessage ? MessageCodec.LENGTH_BYTES : 0);
                byte[] again = isClientMessage
                        ? MessageCodec.encode(MessageCodec.readClientMessage(in.readAllBytes(), 2))
                        : MessageCodec.encode(MessageCodec.readServerMessage(in, 2));
                assertThat(again.length).as("nothing is made up").isLessThanOrEqualTo(2 * bytes.length);
            } catch (IOException | IllegalArgumentException expected) {
                refused++;
            }
        }
        assertThat(refused).isStrictlyBetween(0, rounds);
    }
}
