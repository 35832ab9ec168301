package io.jmpi.sys;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.jmpi.sys.Handshake.Callee;
import io.jmpi.sys.Handshake.Caller;
import java.io.IOException;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.FutureTask;
import org.junit.jupiter.api.Test;

class HandshakeTest {
    private final Secret secret = Secret.random();
    private final Caller caller = new Caller(secret, 11, 22);
    private final Callee callee = new Callee(secret, 22);
    private final byte[] response = caller.respond(callee.challenge());

    @Test
    void bothEndsProveTheSecret() {
        assertThat(callee.verify(response)).hasValue(11);
        assertThat(caller.isProof(callee.proof())).isTrue();
    }

    @Test
    void aMessageWithAnyBitChangedOrCutShortIsRefused() {
        callee.verify(response);
        byte[] proof = callee.proof();
        for (int bit = 0; bit < Byte.SIZE * response.length; bit++) {
            assertThat(callee.verify(flipped(response, bit))).isEmpty();
            assertThat(caller.isProof(flipped(proof, bit))).isFalse();
        }
        assertThat(callee.verify(Arrays.copyOf(response, 3))).isEmpty();
        assertThat(new Caller(secret, 11, 22).isProof(new byte[0])).isFalse();
    }

    @Test
    void aMessageOfAnotherConnectionIsRefused() {
        callee.verify(response);
        Caller second = new Caller(secret, 11, 22);
        second.respond(callee.challenge());

        assertThat(new Callee(secret, 22).verify(response)).isEmpty();
        assertThat(second.isProof(callee.proof())).isFalse();
    }

    @Test
    void aResponseForAnotherCalleeOrWithAnotherSecretGetsNoProof() {
        assertThat(callee.verify(new Caller(secret, 11, 33).respond(callee.challenge())))
                .isEmpty();
        assertThat(callee.verify(new Caller(Secret.random(), 11, 22).respond(callee.challenge())))
                .isEmpty();
        assertThatThrownBy(callee::proof).isInstanceOf(IllegalStateException.class);
    }

    @Test
    void blockingEndsAgreeOnlyOnTheSameSecret() throws Exception {
        assertThat(connect(Secret.parse(secret.reveal()))).isTrue();
        assertThatThrownBy(() -> connect(Secret.random())).hasMessageContaining("does not share the secret");
    }

    /** The second test case of RFC 4231. */
    @Test
    void theCodeIsHmacSha256() {
        assertThat(new Secret(ascii("Jefe")).hmac(ascii("what do ya want "), ascii("for nothing?")))
                .asHexString()
                .isEqualToIgnoringCase("5bdcc146bf60754e6a042426089575c75a003f089d2739839dec58b964ec3843");
    }

    private boolean connect(Secret callers) throws Exception {
        try (ServerSocket listener = new ServerSocket(0, 1, InetAddress.getLoopbackAddress());
                Socket socket = new Socket(listener.getInetAddress(), listener.getLocalPort())) {
            FutureTask<Boolean> accepted = new FutureTask<>(() -> acceptOne(listener));
            Thread.ofPlatform().start(accepted);
            Handshake.call(callers, socket.getInputStream(), socket.getOutputStream());
            return accepted.get();
        }
    }

    private boolean acceptOne(ServerSocket listener) throws IOException {
        try (Socket socket = listener.accept()) {
            return Handshake.accept(secret, socket.getInputStream(), socket.getOutputStream());
        }
    }

    private static byte[] ascii(String text) {
        return text.getBytes(StandardCharsets.US_ASCII);
    }

    private static byte[] flipped(byte[] bytes, int bit) {
        byte[] copy = bytes.clone();
        copy[bit / Byte.SIZE % copy.length] ^= (byte) (1 << (bit % Byte.SIZE));
        return copy;
    }
}
