package io.jmpi.sys;

import java.io.IOException;
import java.lang.classfile.Attributes;
import java.lang.classfile.ClassFile;
import java.lang.classfile.ClassModel;
import java.lang.classfile.ClassTransform;
import java.lang.classfile.CodeBuilder;
import java.lang.classfile.MethodModel;
import java.lang.classfile.attribute.CodeAttribute;
import java.lang.classfile.attribute.StackMapTableAttribute;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.stream.Stream;

/**
 * The step of the build behind {@code DontInline}. Maven starts it from source, with a module's folder of classes. It
 * lies among the tests because it is no part of the product.
 */
final class MethodPadder {
    /** C2 inlines no method that is longer than this. It is HotSpot's FreqInlineSize, on x86-64 and AArch64 alike. */
    static final int LONGEST_INLINED = 325;

    private MethodPadder() {}

    public static void main(String[] args) throws IOException {
        try (Stream<Path> files = Files.walk(Path.of(args[0]))) {
            for (Path file :
                    files.filter(each -> each.toString().endsWith(".class")).toList()) {
                ClassModel model = ClassFile.of().parse(file);
                if (model.methods().stream().anyMatch(MethodPadder::needsPadding)) {
                    Files.write(file, pad(model));
                }
            }
        }
    }

    /** The frames are carried over, since working them out again would need every class that the method uses. */
    static byte[] pad(ClassModel model) {
        return ClassFile.of(ClassFile.StackMapsOption.DROP_STACK_MAPS)
                .transformClass(
                        model, ClassTransform.transformingMethods(MethodPadder::needsPadding, (method, part) -> {
                            if (part instanceof CodeAttribute code) {
                                method.withCode(padded -> pad(code, padded));
                            } else {
                                method.with(part);
                            }
                        }));
    }

    static boolean needsPadding(MethodModel method) {
        boolean marked = method.findAttribute(Attributes.runtimeInvisibleAnnotations()).stream()
                .flatMap(all -> all.annotations().stream())
                .anyMatch(annotation -> annotation.className().equalsString("Lio/jmpi/sys/DontInline;"));
        return marked && method.findAttribute(Attributes.code()).orElseThrow().codeLength() <= LONGEST_INLINED;
    }

    private static void pad(CodeAttribute code, CodeBuilder padded) {
        // A switch is aligned to four bytes, so any other amount could shorten the code behind it.
        for (int length = code.codeLength(); length <= LONGEST_INLINED; length += Integer.BYTES) {
            padded.nop().nop().nop().nop();
        }
        code.forEach(padded);
        code.findAttribute(Attributes.stackMapTable())
                .ifPresent(frames -> padded.with(StackMapTableAttribute.of(frames.entries())));
    }
}
