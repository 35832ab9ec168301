package io.jmpi.sys;

import java.nio.charset.StandardCharsets;
import java.security.GeneralSecurityException;
import java.util.HexFormat;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;

/**
 * The key that the two ends of a {@link Handshake} share. Making, parsing and revealing one do not load the JDK's
 * cryptography (the JCE), which is slow to start. Everything else does. Thread-safe.
 */
public final class Secret {
    private static final int KEY_BYTES = 32;
    private static final String ALGORITHM = "HmacSHA256";

    private static volatile boolean jceLoaded;

    private final byte[] key;

    public Secret(byte[] key) {
        this.key = key.clone();
    }

    public static Secret random() {
        return new Secret(Nonce.bytes(KEY_BYTES));
    }

    /** The secret is only as hard to guess as {@code text}, which must not be empty. */
    public static Secret derive(String text) {
        return new Secret(new Secret(text.getBytes(StandardCharsets.UTF_8)).hmac());
    }

    /** Reads what {@link #reveal} returned. The {@link IllegalArgumentException} may quote a part of {@code hex}. */
    public static Secret parse(String hex) {
        if (hex.length() != 2 * KEY_BYTES) {
            throw new IllegalArgumentException("a secret has " + 2 * KEY_BYTES + " hex digits, not " + hex.length());
        }
        return new Secret(HexFormat.of().parseHex(hex));
    }

    public String reveal() {
        return HexFormat.of().formatHex(key);
    }

    /** A key for connections between ranks, so that no proof on one of them is valid for the coordinator. */
    public byte[] transportKey() {
        return hmac(new byte[] {'T'});
    }

    /** Tells secrets apart without giving them away. */
    public byte[] fingerprint() {
        return hmac(new byte[] {'F'});
    }

    /** Loads the JCE now, so that the first handshake does not have to. */
    public void preload() {
        hmac();
    }

    /** The HMAC-SHA256 of the parts, joined. */
    byte[] hmac(byte[]... parts) {
        assert jceLoaded || NonBlocking.mayBlock("loading the JCE");
        try {
            Mac mac = Mac.getInstance(ALGORITHM);
            mac.init(new SecretKeySpec(key, ALGORITHM));
            jceLoaded = true;
            for (byte[] part : parts) {
                mac.update(part);
            }
            return mac.doFinal();
        } catch (GeneralSecurityException e) {
            throw new SystemException(
                    "this JVM cannot compute " + ALGORITHM + "; check the providers in its java.security file", e);
        }
    }

    @Override
    public String toString() {
        return "(secret)";
    }
}
