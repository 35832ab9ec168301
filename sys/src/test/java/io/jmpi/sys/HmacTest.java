package io.jmpi.sys;

import static org.assertj.core.api.Assertions.assertThat;

import java.security.GeneralSecurityException;
import java.util.Random;
import javax.crypto.Mac;
import javax.crypto.spec.SecretKeySpec;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class HmacTest {
    @ParameterizedTest
    @ValueSource(ints = {1, 32, 64, 65})
    void agreesWithTheJdk(int keyBytes) throws GeneralSecurityException {
        Random random = new Random(keyBytes);
        byte[] key = new byte[keyBytes];
        byte[] first = new byte[17];
        byte[] second = new byte[100];
        random.nextBytes(key);
        random.nextBytes(first);
        random.nextBytes(second);
        Mac reference = Mac.getInstance("HmacSHA256");
        reference.init(new SecretKeySpec(key, "HmacSHA256"));
        reference.update(first);

        assertThat(new Hmac(key).of(first, second)).isEqualTo(reference.doFinal(second));
    }
}
