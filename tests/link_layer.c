/* The program into which tests/CMakeLists.txt links each layer by itself. It is never run. */
int main(void) {
    return 0;
}
