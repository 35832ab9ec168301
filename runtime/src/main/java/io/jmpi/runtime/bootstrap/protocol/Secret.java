package io.jmpi.runtime.bootstrap.protocol;

import io.jmpi.sys.Hmac;
import io.jmpi.sys.Nonce;
import java.nio.charset.StandardCharsets;
import java.util.HexFormat;

/**
 * A job's secret, and the handshake by which both ends of a connection prove that they hold it:
 *
 * <pre>
 * coordinator: its nonce
 * rank:        its nonce, HMAC('R', both nonces)
 * coordinator: HMAC('C', both nonces)
 * </pre>
 *
 * A stranger who connects learns nothing but a nonce. The handshake must stay as it is in every version, so that two
 * versions get far enough to name each other.
 */
public final class Secret {
    public static final int NONCE_BYTES = 16;
    public static final int PROOF_BYTES = 32;

    private static final int KEY_BYTES = 32;

    private final byte[] key;

    private Secret(byte[] key) {
        this.key = key;
    }

    public static Secret random() {
        return new Secret(Nonce.bytes(KEY_BYTES));
    }

    /** The secret is only as hard to guess as {@code text}. */
    public static Secret derive(String text) {
        return new Secret(new Hmac(text.getBytes(StandardCharsets.UTF_8)).of());
    }

    static Secret parse(String hex) {
        if (hex.length() != 2 * KEY_BYTES) {
            throw new IllegalArgumentException("a secret has " + 2 * KEY_BYTES + " hex digits");
        }
        return new Secret(HexFormat.of().parseHex(hex));
    }

    public static byte[] nonce() {
        return Nonce.bytes(NONCE_BYTES);
    }

    public String reveal() {
        return HexFormat.of().formatHex(key);
    }

    public byte[] rankProof(byte[] coordinatorNonce, byte[] rankNonce) {
        return hmac(new byte[] {'R'}, coordinatorNonce, rankNonce);
    }

    public byte[] coordinatorProof(byte[] coordinatorNonce, byte[] rankNonce) {
        return hmac(new byte[] {'C'}, coordinatorNonce, rankNonce);
    }

    /** A key for other protocols, so that none of their proofs is worth anything in this one. */
    public byte[] transportKey() {
        return hmac(new byte[] {'T'});
    }

    /** Tells secrets apart, and gives none away. */
    public byte[] fingerprint() {
        return hmac(new byte[] {'F'});
    }

    private byte[] hmac(byte[]... message) {
        return new Hmac(key).of(message);
    }

    @Override
    public String toString() {
        return "(secret)";
    }
}
