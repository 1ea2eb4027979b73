// What browser.py checks inside a page. Each check returns a list of faults.

const all = (selector) => [...document.querySelectorAll(selector)];
const box = (element) => element.getBoundingClientRect();
const isReport = document.querySelector("meta[name=generator]").content === "streamscope report";
const foldedAtFirst = all("details:not([open])");

function centreOf(selector) {
    const element = document.querySelector(selector);
    element.scrollIntoView({block: "center"});
    return [box(element).left + 8, box(element).top + 12];
}

// The answer needs no scrolling: all of it on a desktop, and its start on a phone.
function checkFirstScreen(width, height) {
    const faults = [];
    const answer = !isReport ? ["p.strong, p.notice"] : width < 600 ? ["#health", ".health p"]
                                                                    : [".health", "#streams + ul", "#findings"];
    for (const selector of answer)
        if (!(box(document.querySelector(selector)).bottom <= height))
            faults.push(`${selector} is not on the first screen`);
    if (!isReport)
        return faults;
    if (box(document.images[0]).top > 2 * height)
        faults.push("the first timeline is not on the first two screens");
    for (const question of all(".question")) {
        let open = 0;
        for (let part = question; part && part.tagName !== "H2"; part = part.nextElementSibling)
            open += [...part.querySelectorAll("img")].filter((i) => !i.closest("details:not([open])")).length;
        if (open !== 1)
            faults.push(`${open} pictures are open under "${question.textContent}"`);
    }
    return faults;
}

// With all unfolded, only a picture or a wide table scrolls sideways, and all can be read.
function checkUnfolded(width) {
    const faults = [];
    foldedAtFirst.forEach((details) => (details.open = true));
    if (document.documentElement.scrollWidth > width)
        faults.push(`the page is ${document.documentElement.scrollWidth} px wide`);
    for (const element of all("p, li, td, th, dd, summary, span")) {
        const start = element.textContent.slice(0, 40);
        if (parseFloat(getComputedStyle(element).fontSize) < 10)
            faults.push(`"${start}" is too small to read`);
        if (element.matches("td, th") && element.scrollWidth > element.clientWidth + 1)
            faults.push(`"${start}" runs out of its cell`);
    }
    for (const image of document.images)
        if (box(image).width < 650)
            faults.push(`"${image.alt}" is too small to read`);
    for (const link of all("a[href^='#']"))
        if (!document.getElementById(link.getAttribute("href").slice(1)))
            faults.push(`${link.getAttribute("href")} leads nowhere`);
    foldedAtFirst.forEach((details) => (details.open = false));
    return faults;
}

async function pixelsOf(address) {
    const image = Object.assign(new Image(), {src: address});
    await image.decode();
    const context = new OffscreenCanvas(700, 400).getContext("2d", {willReadFrequently: true});
    context.drawImage(image, 0, 0, 700, 400);
    return context.getImageData(0, 0, 700, 400).data;
}

// Each picture draws, and a report's looks like the file that gnuplot wrote. Rounded coordinates
// may move an edge by a pixel.
async function checkPictures() {
    const faults = document.images.length > 0 ? [] : ["it has no picture"];
    for (const image of document.images) {
        const held = await pixelsOf(image.src);
        const file = image.closest("figure").querySelector("a[href$='.svg']");
        const drawn = file ? await pixelsOf(file.href) : held;
        let inked = 0, changed = 0;
        for (let i = 0; i < held.length; i++) {
            inked += held[i] < 200 && held[i | 3] > 0;
            changed += Math.abs(held[i] - drawn[i]) > 48;
        }
        if (inked < 1000 || changed > inked / 20)
            faults.push(`"${image.alt}" has ${inked} dark values, and ${changed} unlike its file's`);
    }
    return faults;
}
