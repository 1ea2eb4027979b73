/* The commands of `streamscope`. Each takes its own name as argv[0], and returns the exit status.
 */
#pragma once

int sweep_main(int argc, char **argv);
int report_main(int argc, char **argv);
int compare_main(int argc, char **argv);
int run_main(int argc, char **argv);
int predict_main(int argc, char **argv);
int explain_main(int argc, char **argv);
int record_main(int argc, char **argv);
